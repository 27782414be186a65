name: medium
