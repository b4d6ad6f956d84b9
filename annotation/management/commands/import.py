from annotation.files.importing import EVERYTHING
from judges.files.arguments import ImportCommand
from judges.files.storing import Imported


class Command(ImportCommand):
    help = "Imports the items, labels and verdicts that a file holds. All of it is stored, or none of it."
    takes = EVERYTHING

    def tell(self, imported: Imported) -> None:
        self.stdout.write(f"Read {imported.file_name}{f', the output of {imported.tool}' if imported.tool else ''}:")
        shown = [repr(column[:60])[1:-1] for column, _ in imported.columns]
        for column, (_, use) in zip(shown, imported.columns, strict=True):
            self.stdout.write(f"  {column:{max(map(len, shown))}}  {f'as {use}' if use else 'ignored'}")
        for remark in imported.remarks:
            self.say(remark)
        self.stdout.write(imported.describe())
        if imported.number:
            self.stdout.write(f"To undo it: eirel-judge take_back {imported.number}")
