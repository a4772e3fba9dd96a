"""What a clinician does in many tests of the window, by keys and clicks."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.outputs import pdf_pages
from xcyt.app.desktop.dialogs.cases.details import DetailsDialog
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.printing import PrintDialog


def register(user, name, number):
    def fill(dialog):
        QTest.keyClicks(dialog.patient_id, f"P-{number}")
        dialog.patient_name.insert(name)
        QTest.mouseClick(dialog.proceed, Qt.MouseButton.LeftButton)

    with user.answering(DetailsDialog, fill):
        user.press("Ctrl+E")


def sign(user, category):
    def fill(dialog):
        dialog.categories[category].click()
        for box in (dialog.reviewed, dialog.seen):
            box.setChecked(True)
        dialog.signer.setText("The signer")
        QTest.mouseClick(dialog.proceed, Qt.MouseButton.LeftButton)

    with user.answering(SignOffDialog, fill):
        user.press("Ctrl+Return")


def printed(user, path, keys="Ctrl+P"):
    with user.answering(PrintDialog, lambda dialog: dialog.save(path)):
        user.press(keys)
    return pdf_pages(path)


def scan(user, text):
    user.window.activateWindow()
    QApplication.processEvents()
    for key in [*text, Qt.Key.Key_Return]:
        QTest.keyClick(QApplication.focusWidget(), key)
    user.wait()
