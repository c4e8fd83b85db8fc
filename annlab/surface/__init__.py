"""The classical response surface: a polynomial of second order, by least squares."""
