"""The window's colours, style sheet and icons, in light and dark."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from string import Template

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from xcyt.charts.style import DARK, FAMILIES, LIGHT, Palette

ICONS = files("xcyt.resources") / "icons"


@dataclass(frozen=True, kw_only=True)
class Colours:
    """The colours of the window's own parts; charts have theirs in `Palette`."""

    window: str
    panel: str
    input: str
    line: str
    edge: str
    text: str
    muted: str
    faint: str
    accent: str
    link: str
    chosen: str
    hover: str
    warning: str
    warning_ground: str


_LIGHT = Colours(
    window="#f3f5f8",
    panel="#ffffff",
    input="#ffffff",
    line="#dde2e9",
    edge="#b9c2ce",
    text="#1b2430",
    muted="#586474",
    faint="#9aa4b2",
    accent="#1d5fae",
    link="#1d5fae",
    chosen="#dde9f9",
    hover="#e9edf3",
    warning="#6b4500",
    warning_ground="#fff3d6",
)
_DARK = Colours(
    window="#171b21",
    panel="#1f242c",
    input="#14181d",
    line="#323a45",
    edge="#4a5463",
    text="#e6eaf0",
    muted="#a2adbb",
    faint="#667180",
    accent="#2f74c9",
    link="#86b7f5",
    chosen="#263c59",
    hover="#2a313b",
    warning="#f5d58c",
    warning_ground="#3d3217",
)

_SHEET = Template("""
QMainWindow::separator, QSplitter::handle { background: $line; }
QWidget[role="panel"], QMenuBar, QToolBar, QStatusBar { background: $panel; }
QToolBar { border: 0; border-bottom: 1px solid $line; padding: 4px 8px; spacing: 2px; }
QToolBar::separator { background: $line; width: 1px; margin: 5px 6px; }
QStatusBar { border-top: 1px solid $line; color: $muted; }
QStatusBar::item { border: 0; }
QMenuBar::item { padding: 4px 9px; background: transparent; }
QMenuBar::item:selected { background: $hover; }
QMenu { background: $panel; border: 1px solid $edge; padding: 4px 0; }
QMenu::item { padding: 4px 22px 4px 10px; }
QMenu::item:selected { background: $chosen; }
QMenu::item:disabled { color: $faint; }
QMenu::icon, QMenu::indicator { left: 8px; }
QMenu::separator { background: $line; height: 1px; margin: 3px 8px; }
QFileDialog { min-width: 820px; }
QFileDialog QToolButton { background: #c9d0da; }
QToolTip { background: $panel; color: $text; border: 1px solid $edge; padding: 4px; }

QMessageBox QLabel { padding: 8px 18px 8px 0; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; button-layout: 3; }
QDialogButtonBox QPushButton { padding: 5px 20px; }
QDialogButtonBox QPushButton:focus { padding: 4px 19px; }

QLabel:disabled { color: $text; }
QLabel[role="title"] { font-size: 17px; font-weight: 600; }
QLabel[role="call"] { font-size: 22px; font-weight: 600; min-height: 38px; color: $muted; }
QLabel[role="figure"] { font-size: 30px; font-weight: 600; }
QLabel[call="benign"] { color: $benign; }
QLabel[call="indeterminate"] { color: $indeterminate; }
QLabel[call="malignant"] { color: $malignant; }
QLabel[role="heading"] { font-weight: 600; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="warning"] {
    color: $warning; background: $warning_ground; border-radius: 5px; padding: 7px 9px;
}
QLabel[role="chip"] { color: $muted; background: $hover; border-radius: 4px; padding: 2px 7px; }
QWidget[role="section"] { border-top: 1px solid $line; }
QWidget[role="banner"] { background: $chosen; }
QWidget[role="alert"] { background: $warning_ground; }

QToolButton { border: 1px solid transparent; border-radius: 5px; padding: 4px 6px; }
QToolButton[role="status"] { color: $muted; padding: 0 6px; }
QToolButton[role="outlined"] { border-color: $edge; padding: 3px 4px; }
QToolButton[wrong="true"], QLabel[wrong="true"] { color: $warning; background: $warning_ground; }
QToolButton:hover { background: $hover; }
QToolButton:checked, QToolButton:pressed { background: $chosen; }
QToolButton:focus { border-color: $link; }
QToolButton[role="segment"] { border-color: $edge; padding: 5px 0; font-size: 12px; }
QToolButton[role="segment"]:checked { background: $accent; border-color: $accent; color: white; }
QToolButton[role="segment"]:focus { border: 1px dashed $text; }
QPushButton {
    background: $panel; border: 1px solid $edge; border-radius: 5px; padding: 5px 13px; outline: 0;
}
QPushButton:hover { background: $hover; }
QPushButton:pressed, QPushButton:checked { background: $chosen; }
QPushButton:focus { border: 2px solid $link; padding: 4px 12px; }
QPushButton[primary="true"] { background: $accent; border-color: $accent; color: white; }
QPushButton[primary="true"]:focus { border-color: $text; }
QPushButton:disabled { background: $window; border-color: $line; color: $faint; }

QLineEdit, QPlainTextEdit, QComboBox {
    background: $input; border: 1px solid $edge; border-radius: 5px; padding: 4px 7px;
}
QLineEdit:focus, QPlainTextEdit:focus, QComboBox:focus { border-color: $link; }
QLineEdit:disabled, QComboBox:disabled { background: $window; border-color: $line; color: $muted; }
QLineEdit[readOnly="true"], QPlainTextEdit[readOnly="true"] {
    background: $window; border-color: $line;
}
QLineEdit[wrong="true"] { background: $warning_ground; border-color: $warning; }
QComboBox { padding-right: 0; combobox-popup: 0; }
QComboBox QAbstractItemView { border: 1px solid $edge; selection-background-color: $chosen; }
QComboBox QAbstractItemView::item { min-height: 24px; }
QComboBox::drop-down { border: 0; width: 22px; }
QComboBox::down-arrow { image: url("$icons/chevron.svg"); width: 12px; height: 12px; }
QCheckBox::indicator, QRadioButton::indicator, QMenu::indicator, QAbstractItemView::indicator {
    width: 14px; height: 14px; border: 1px solid $faint; border-radius: 3px; background: $input;
}
QRadioButton::indicator, QMenu::indicator:exclusive { border-radius: 8px; }
QCheckBox::indicator:checked, QRadioButton::indicator:checked, QMenu::indicator:checked,
QAbstractItemView::indicator:checked {
    background: $accent; border-color: $accent; image: url("$icons/tick.svg");
}
QCheckBox::indicator:focus, QRadioButton::indicator:focus { border-color: $text; }
QCheckBox:disabled { color: $muted; }
QCheckBox::indicator:disabled, QRadioButton::indicator:disabled { border-color: $line; }
QCheckBox::indicator:checked:disabled { background: $faint; }

QTabWidget::pane { border: 0; border-top: 1px solid $line; top: -1px; }
QTabBar::tab {
    background: transparent; color: $muted; padding: 7px 12px; border-bottom: 2px solid transparent;
}
QTabBar::tab:selected { color: $text; border-bottom-color: $link; }
QTabBar::tab:focus { background: $hover; }
QAbstractItemView { background: $panel; }
QAbstractItemView[role="bare"], QScrollArea { border: 0; }
QTreeView::item, QDialog QListWidget::item { padding: 3px; }
QHeaderView::section {
    background: $panel; color: $muted; border: 0; border-bottom: 1px solid $line; padding: 4px 6px;
}
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: $edge; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
QProgressBar { background: $line; border: 0; border-radius: 3px; text-align: center; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
""")


def apply_theme(application: QApplication, dark: bool | None) -> None:
    """Dress the application; None follows the desktop's own choice."""
    if dark is None:
        dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = _DARK if dark else _LIGHT
    application.setStyle("Fusion")
    font = application.font()
    font.setFamilies(FAMILIES)
    font.setStyleHint(font.StyleHint.SansSerif)
    font.setPixelSize(13)
    application.setFont(font)
    application.setPalette(_palette(chosen))
    icons = str(ICONS).replace("\\", "/")
    calls = {call: chart_palette()[call] for call in ("benign", "indeterminate", "malignant")}
    application.setStyleSheet(_SHEET.substitute(asdict(chosen), icons=icons, **calls))


def colours() -> Colours:
    return _DARK if QApplication.palette().window().color().lightness() < 128 else _LIGHT


def chart_palette() -> Palette:
    """The charts' colours in the present theme."""
    return DARK if colours() is _DARK else LIGHT


def icon(name: str) -> QIcon:
    """`resources/icons/NAME.svg`, which follows the theme and is sharp at any scale."""
    return QIcon(_ThemedIcon((ICONS / f"{name}.svg").read_text(encoding="utf-8")))


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.panel), QColor(chosen.window))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), chosen.text),
        ((role.Base,), chosen.panel),
        ((role.AlternateBase,), chosen.window),
        ((role.Highlight,), chosen.chosen),
        ((role.Accent,), chosen.accent),
        ((role.Link,), chosen.link),
        ((role.PlaceholderText,), chosen.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    return palette


class _ThemedIcon(QIconEngine):
    def __init__(self, svg: str) -> None:
        super().__init__()
        self._svg = svg

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = colours().faint if mode == QIcon.Mode.Disabled else colours().text
        QSvgRenderer(self._svg.replace("currentColor", colour).encode()).render(
            painter, QRectF(rect)
        )

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._svg)
