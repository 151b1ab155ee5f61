"""What the learners and the clusterers share: tables as arrays, under scikit-learn's interface."""
