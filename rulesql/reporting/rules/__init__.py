"""The page of a rule table."""
