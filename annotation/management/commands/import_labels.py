from annotation.files.labels import import_labels
from judges.management.commands import import_verdicts


class Command(import_verdicts.Command):
    help = "Imports people's labels. All of the file is stored, or none of it."
    noun = "label"
    importer = staticmethod(import_labels)
