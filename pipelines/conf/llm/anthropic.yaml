backend: anthropic
