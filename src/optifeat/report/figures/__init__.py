"""The figures of every report, and the style that they share."""
