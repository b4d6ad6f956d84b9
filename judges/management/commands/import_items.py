from judges.files.arguments import ImportCommand
from judges.files.mapping import Takes


class Command(ImportCommand):
    help = "Imports items without judging them. All of the file is stored, or none of it."
    takes = Takes(items=True)
