id: invoice-total
title: Fix invoice totals
goal: Invoices with both a discount and tax come to the wrong total. Make them right, to the cent.
verify: go test ./...
