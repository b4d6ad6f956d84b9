from annotation.files.labels import LABELS
from judges.files.arguments import ImportCommand
from judges.files.mapping import Takes


class Command(ImportCommand):
    help = "Imports people's labels. All of the file is stored, or none of it."
    takes = Takes(kinds=(LABELS,))
