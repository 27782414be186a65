name: tunis
