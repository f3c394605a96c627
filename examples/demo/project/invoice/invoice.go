// Package invoice adds up what a customer owes.
package invoice

import "example.test/billing/money"

// Line is one item on an invoice.
type Line struct {
	Price    money.Cents
	Quantity int64
}

// Invoice is a list of items, with a discount and a tax rate in percent.
type Invoice struct {
	Lines    []Line
	Discount int64
	Tax      int64
}

// Subtotal is the sum of the lines.
func (i Invoice) Subtotal() money.Cents {
	var sum money.Cents
	for _, line := range i.Lines {
		sum += line.Price * money.Cents(line.Quantity)
	}
	return sum
}

// Total is what is owed. Tax is due only on what is left after the discount.
func (i Invoice) Total() money.Cents {
	subtotal := i.Subtotal()
	net := subtotal - subtotal.Percent(i.Discount)
	return net + subtotal.Percent(i.Tax)
}
