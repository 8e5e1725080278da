suite: cua
dataset: screens
model: vision
api-base: ${MODEL_URL}
space: 0-1000
task: [save, total]
run-name: from-yaml
