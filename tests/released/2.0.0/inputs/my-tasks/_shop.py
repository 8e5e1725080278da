URL = "https://shop.example/delivery"
