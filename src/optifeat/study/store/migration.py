"""Goes once the report has moved to the estimates."""

from optifeat.study.store.layout import Layout


def migrate_scores(layout: Layout) -> None:
    pass
