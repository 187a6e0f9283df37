"""From text to tokens: tokenizers, known phrases and character n-grams."""
