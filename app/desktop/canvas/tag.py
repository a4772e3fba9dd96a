"""A line of text over a picture."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter

TAG_GROUND = QColor(16, 20, 26, 215)


def draw_tag(painter: QPainter, corner: QPointF, text: str) -> None:
    """Draw it on a dark ground from its top-left corner, but keep it inside the widget."""
    painter.setFont(QGuiApplication.font())
    view, width = painter.device(), painter.fontMetrics().horizontalAdvance(text) + 16
    x = max(min(corner.x(), view.width() - width - 10), 10)
    tag = QRectF(x, max(min(corner.y(), view.height() - 34), 10), width, 24)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(TAG_GROUND)
    painter.drawRoundedRect(tag, 4, 4)
    painter.setPen(QColor("white"))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
