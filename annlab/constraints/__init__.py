"""What the inputs obey: equalities, inequalities and the domain, and how to move within them."""
