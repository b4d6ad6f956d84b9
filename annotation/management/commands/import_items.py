from annotation.files.importing import ONLY_ITEMS
from judges.files.arguments import ImportCommand


class Command(ImportCommand):
    help = "Imports items without judging them. All of the file is stored, or none of it."
    takes = ONLY_ITEMS
