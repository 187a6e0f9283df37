"""From text to tokens: tokenizers, known phrases, character n-grams, and the spelling of keys."""
