backend: replay
