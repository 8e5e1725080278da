currency: CNY
simulated/paced: {input: 4, output: 16, cacheRead: 1}
up/stream: {input: 3, output: 15, currency: USD}
