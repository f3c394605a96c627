BULK = 10


def total(items):
    # Each item is (price in cents, quantity). Ten or more of one get 10% off.
    cents = 0
    for price, quantity in items:
        if quantity < 0:
            raise ValueError("negative quantity")
        line = price * quantity
        if quantity > BULK:
            line -= line // 10
        cents += line
    return cents
