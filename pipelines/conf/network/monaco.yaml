name: monaco
