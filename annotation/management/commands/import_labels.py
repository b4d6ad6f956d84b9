from annotation.files.importing import ONLY_LABELS
from judges.files.arguments import ImportCommand


class Command(ImportCommand):
    help = "Imports people's labels. All of the file is stored, or none of it."
    takes = ONLY_LABELS
