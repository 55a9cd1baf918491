name: test
version: 1.0.0
environment: {sdk: ^3.0.0}
