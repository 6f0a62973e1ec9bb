"""The figures of every report, and the style that the papers' own figures share."""
