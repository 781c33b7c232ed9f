"""The handlers of the pages. Each returns the values of its template, or a whole response."""
