"""The rule table: its columns, segments, items and ranking, and every form in which it comes in."""
