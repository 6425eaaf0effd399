# Generated from package.json by `npm run generate`. Do not edit it.
__version__ = "0.2.0"
