from judges.files.arguments import ImportCommand
from judges.files.mapping import Takes
from judges.files.verdicts import VERDICTS


class Command(ImportCommand):
    help = "Imports the verdicts of judges that run elsewhere. All of the file is stored, or none of it."
    takes = Takes(kinds=(VERDICTS,))
