"""The ways of asking. Each file divides data into a training part and a set of questions."""
