"""Sample containers, the method interface and errors: what every other package shares."""
