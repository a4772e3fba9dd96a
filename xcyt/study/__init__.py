"""Research on a laboratory's own tables. The clinical path never imports it."""
