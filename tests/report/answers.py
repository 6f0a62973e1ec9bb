"""The top of a report, without the seconds that its figures take."""

from optifeat.report.answer import Answer


def findings(root, metric=None):
    """Return each finding's facts by its kind, the headline first."""
    return dict(Answer(root, metric).findings)


def headline(root, metric=None):
    return Answer(root, metric).findings[0].kind


def ranking_text(root):
    """The terminal's text on one line."""
    return " ".join(Answer(root).text().split())
