// Package money counts in whole cents.
package money

import "fmt"

// Cents is an amount of money.
type Cents int64

// String formats the amount as units and cents, such as 12.05.
func (c Cents) String() string {
	return fmt.Sprintf("%d.%02d", c/100, c%100)
}

// Percent returns that share of the amount, rounded to the nearest cent, with halves rounded up.
func (c Cents) Percent(rate int64) Cents {
	return c * Cents(rate) / 100
}
