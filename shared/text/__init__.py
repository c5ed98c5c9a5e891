"""The one home of words, sentences, numbers, units and dates."""
