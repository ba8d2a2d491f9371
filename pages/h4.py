from perfkit.ui import state, upload

upload.uploader()
state.require()
