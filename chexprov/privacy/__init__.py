"""Decides which counts and texts may leave a site.

`counts` has the rule for counts, and `cells` and `reported` apply it to computed and reported cells.
`texts` has the rule for settings, and `messages` that for the violations in a build.
"""
