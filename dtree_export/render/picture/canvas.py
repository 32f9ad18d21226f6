"""Draws a sheet with matplotlib, apart from pyplot and from the user's settings."""

import io
import math

from matplotlib import get_cachedir
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.text import Text

from dtree_export.errors import ExportError, option
from dtree_export.render.picture.fonts import Fonts, drawable
from dtree_export.render.picture.palette import PAPER
from dtree_export.render.picture.shapes import Rectangle, Sheet

_POINTS_AN_INCH = 72
_DPI, _LEAST_DPI = 144, 72
# A picture past the first size is drawn more coarsely, and one past the second is refused.
_AMPLE_PIXELS, _MOST_PIXELS = 4e6, 80e6
_EDGE_CODES = [Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO]


def to_figure(sheet: Sheet, fonts: Fonts) -> Figure:
    """Return a figure whose data coordinates are the sheet's."""
    if fonts.lacking:
        sample = " ".join(f"{each} (U+{ord(each):04X})" for each in sorted(fonts.lacking)[:3])
        raise ExportError(
            f"No installed font has {sample}, which this tree's labels need. Install one that "
            "does (for Chinese on Debian or Ubuntu: apt install fonts-wqy-microhei) and delete "
            f"fontlist-*.json in {get_cachedir()}, so that matplotlib finds it. Or name a font "
            f"file with {option('font')}, or write .svg or .html, which use the viewer's fonts."
        )
    width, height = sheet.width / _POINTS_AN_INCH, sheet.height / _POINTS_AN_INCH
    dpi = min(_DPI, max(_LEAST_DPI, int(math.sqrt(_AMPLE_PIXELS / (width * height)))))
    figure = Figure((width, height), dpi, facecolor=PAPER, frameon=True)
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, sheet.width), ylim=(sheet.height, 0))
    axes.set(xticks=[], yticks=[])
    axes.set_axis_off()
    _add_shapes(axes, sheet)
    properties = {style: fonts.properties(style) for style in {x.style for x in sheet.labels}}
    for label in sheet.labels:
        text = Text(
            label.x,
            label.y,
            drawable(label.text),
            color=label.style.colour,
            fontproperties=properties[label.style],
            horizontalalignment="center" if label.is_centred else "left",
            parse_math=False,
            usetex=False,
            clip_on=False,
        )
        axes.add_artist(text)
    return figure


def _add_shapes(axes: Axes, sheet: Sheet) -> None:
    edges, boxes = sheet.edges, sheet.rectangles
    shapes = PathCollection(
        [Path(edge.points, _EDGE_CODES) for edge in edges] + [_outline(box) for box in boxes],
        facecolors=["none"] * len(edges) + [box.fill for box in boxes],
        edgecolors=[edge.colour for edge in edges] + [box.outline or "none" for box in boxes],
        linewidths=[edge.width for edge in edges] + [box.line_width for box in boxes],
        linestyles=["-"] * len(edges) + [(0, (3, 2)) if box.is_dashed else "-" for box in boxes],
        capstyle="butt",
        clip_on=False,
    )
    axes.add_collection(shapes, autolim=False)


def _outline(box: Rectangle) -> Path:
    rounded = BoxStyle.Round(pad=0, rounding_size=box.radius)
    return rounded(box.x, box.y, box.width, box.height, mutation_size=1)


def to_png(figure: Figure) -> bytes:
    width, height = figure.canvas.get_width_height()
    if width * height > _MOST_PIXELS:
        raise ExportError(
            f"A legible PNG of this tree would be {width:,} by {height:,} pixels. "
            f"Use a smaller {option('depth')}, or write .svg, .pdf or .html."
        )
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(
        file, metadata={"Software": None}, pil_kwargs={"compress_level": 3}
    )  # type: ignore[no-untyped-call]
    return file.getvalue()


def to_pdf(figure: Figure) -> bytes:
    from matplotlib.backends.backend_pdf import FigureCanvasPdf

    file = io.BytesIO()
    FigureCanvasPdf(figure).print_pdf(file, metadata={"CreationDate": None})  # type: ignore[no-untyped-call]
    return file.getvalue()
