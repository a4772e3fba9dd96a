"""Which commands are in which menu, and on the toolbar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolBar, QToolButton, QWidget

from ..commands import Commands

# Commands' ids. "|" is a separator, and a name in `SUBMENUS` is that submenu.
MENUS = {
    "&File": """file.open file.add_fields samples | camera.watch camera.add camera.stop |
        file.import_outlines exports | print.report print.patient_sheet print.patient_view
        patient.densities patient.curve |
        file.quit""",
    "&Edit": """edit.undo edit.redo | file.paste |
        select.all select.none select.next select.previous select.warned""",
    "&Nuclei": """tool.outline tool.split tool.region | nuclei.find nuclei.find_automatically
        nuclei.snap | types nuclei.leave_out nuclei.delete nuclei.merge nuclei.fit
        nuclei.keep_as_drawn | nuclei.mark_reviewed case.review_and_sign""",
    "&View": """view.outlines view.fill view.gallery view.next_type |
        view.zoom_in view.zoom_out view.fit view.actual_pixels | view.next_field
        view.previous_field | tab.prognosis tab.features tab.why tab.grades tab.report | themes""",
    "&Case": """case.new case.details case.remove_field | case.next case.previous case.search |
        categories case.blind_read | case.sign case.addendum case.amend case.discard_amendment
        case.follow_up case.history |
        case.assign case.return case.opinions case.export case.send_result |
        case.bin case.void case.erase""",
    "&Archive": """archive.back_up archive.daily_backup archive.verify archive.restore |
        archive.import_case archive.export_table | archive.bin |
        archive.name archive.people archive.server""",
    "&Laboratory": """laboratory.scale laboratory.choose_profile laboratory.field_profile
        laboratory.always_profile |
        laboratory.set_up laboratory.profiles laboratory.add_reference | laboratory.audit
        laboratory.validation laboratory.refit |
        laboratory.phrases laboratory.letterhead laboratory.exchange""",
    "&Help": "help.keys help.model_facts help.about",
}
SLIDE_MENU = """slide.go_between | group.next group.previous group.accept group.reject
    group.undecide group.grid | slide.move slide.frame slide.frame_middle slide.ruler
    slide.clear_ruler | objectives map.atypia map.cellularity slide.label |
    slide.scan slide.stop_scan slide.locate slide.remove"""
"""It is there only while the case has a slide."""
_OBJECTIVES = " ".join(f"slide.objective_{power}" for power in (4, 10, 20, 40, 60))
SUBMENUS = {
    "objectives": ("Objective", _OBJECTIVES),
    "samples": ("Open a s&ynthetic sample", "sample.benign sample.borderline sample.malignant"),
    "exports": (
        "&Export",
        """export.outlines export.nuclei export.statistics export.probability_chart
        export.survival_chart | export.hl7""",
    ),
    "types": (
        "&Cell type",
        """type.epithelial type.unknown | type.inflammatory type.stromal type.myoepithelial
        type.apocrine type.histiocyte type.other""",
    ),
    "categories": (
        "Category",
        """category.insufficient category.benign category.atypical category.suspicious
        category.malignant""",
    ),
    "themes": ("&Theme", "theme.desktop theme.light theme.dark"),
}
NUCLEUS_MENU = """nuclei.leave_out nuclei.delete nuclei.merge nuclei.fit nuclei.keep_as_drawn
    type.epithelial type.inflammatory type.stromal type.myoepithelial type.apocrine
    type.histiocyte"""
GROUP_MENU = "group.accept group.reject group.undecide slide.go_between slide.frame_middle"
# What follows ">" is at the right-hand end.
_TOOLBAR = """file.open | edit.undo edit.redo | {tools} | view.outlines view.fit >
    print.patient_view print.report case.sign case.amend"""
FIELD_TOOLS = "tool.outline tool.split tool.region | nuclei.find nuclei.merge"
SLIDE_TOOLS = f"slide.move slide.frame slide.ruler | {_OBJECTIVES} | map.atypia map.cellularity"
_ICON_ONLY = ("edit.", "view.")


def fill_menu_bar(bar: QMenuBar, commands: Commands) -> list[QMenu]:
    """Add the menus to the bar, and return them."""
    return [_fill(bar.addMenu(title), items, commands) for title, items in MENUS.items()]


def add_slide_menu(bar: QMenuBar, commands: Commands) -> QMenu:
    """Put it after the View menu, and return it."""
    menu = _fill(QMenu("&Slide", bar), SLIDE_MENU, commands)
    bar.insertMenu(bar.actions()[list(MENUS).index("&View") + 1], menu)
    return menu


def toolbar(commands: Commands, tools: str) -> QToolBar:
    bar = QToolBar("Tools", movable=False, iconSize=QSize(19, 19))
    bar.toggleViewAction().setVisible(False)
    for item in _TOOLBAR.format(tools=tools).split():
        if item == "|":
            bar.addSeparator()
        elif item == ">":
            gap = QWidget()
            gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
            bar.addWidget(gap)
        else:
            bar.addAction(commands[item])
            tool = bar.widgetForAction(commands[item])
            if isinstance(tool, QToolButton) and not item.startswith(_ICON_ONLY):
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return bar


def _fill(menu: QMenu, items: str, commands: Commands) -> QMenu:
    for item in items.split():
        if item == "|":
            menu.addSeparator()
        elif item in SUBMENUS:
            title, inner = SUBMENUS[item]
            _fill(menu.addMenu(title), inner, commands)
        else:
            menu.addAction(commands[item])
    return menu
