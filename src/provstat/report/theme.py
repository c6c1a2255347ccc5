"""The colours of every report. None sets red against green, and tones differ in shape too."""

import numpy as np

INK = "#1F3A5F"
LABEL = "#222222"
GREY = "#5F6B7A"
RULE = "#D5D9DF"
AXIS = "#BFBFBF"
GRID = "#EEEEEE"
PANEL = "#EAF1F8"
ENTRY = "#FFFBE6"  # a cell for the user to fill in
MARKED = "#FBE3F1"
HIGHLIGHT = "#B8207F"

VERDICTS = {  # fill and lettering
    "better": ("#D3E7F5", "#00466E"),
    "worse": ("#FCDCC3", "#803300"),
    "higher": ("#FBEBC0", "#5E4300"),
    "lower": ("#DEE2F3", "#2B3A78"),
}
OUTLIERS = {word: (ink, "#FFFFFF") for word, (_, ink) in VERDICTS.items()}

TONES = {  # from Okabe and Ito's palette
    "main": ("#2F5C8F", "circle"),
    "muted": ("#9AA5B1", "circle"),
    "good": ("#0072B2", "triangle"),
    "bad": ("#D55E00", "square"),
    "accent": ("#E69F00", "diamond"),
    "reference": ("#404040", "x"),
}
DIVERGING = ("#F0A04B", "#FFFFFF", "#6BA3D6")  # −1, 0 and 1
ORDERED = ("#B35806", "#FDB863", "#D9D9D9", "#92C5DE", "#2166AC")  # worst to best

CHART_WIDTH, CHART_HEIGHT = 760, 400  # pixels
PLOT_AREA = (0.095, 0.04, 0.885, 0.73)  # left, top, width and height, as shares of the chart


def shade(scale: tuple[str, ...], position: float) -> str:
    """The colour that lies so far along a scale, from 0 to 1."""
    stops = np.linspace(0, 1, len(scale))
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in scale), strict=True)
    return "#" + bytes(round(np.interp(position, stops, each)) for each in channels).hex().upper()


def marker_size(points: int) -> int:
    """In points, for a chart with so many markers."""
    return 8 if points <= 30 else 6 if points <= 150 else 4 if points <= 1000 else 2


def error_bar(points: int) -> tuple[str, float]:
    """Its colour and width."""
    return ("#CBD3DC", 0.25) if points > 150 else ("#8794A3", 1)
