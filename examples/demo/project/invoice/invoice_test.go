package invoice

import "testing"

func TestTotal(t *testing.T) {
	for _, test := range []struct {
		name    string
		invoice Invoice
		want    string
	}{
		{"plain", Invoice{Lines: []Line{{250, 2}, {100, 1}}}, "6.00"},
		{"tax", Invoice{Lines: []Line{{1000, 1}}, Tax: 20}, "12.00"},
		{"discount and tax", Invoice{Lines: []Line{{1999, 3}}, Discount: 10, Tax: 8}, "58.29"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := test.invoice.Total().String(); got != test.want {
				t.Errorf("total is %s, want %s", got, test.want)
			}
		})
	}
}
