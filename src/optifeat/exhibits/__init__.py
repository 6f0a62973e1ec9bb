"""The numbers behind the papers' illustrations, which need fitted objects."""
