"""One self-contained HTML page, for rules or for a cascade run."""
