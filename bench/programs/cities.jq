# Revenue, best sellers and vocabulary of each city, from an array of orders.
group_by(.city) | map({
    city: .[0].city,
    revenue: ([.[].items[] | .quantity * .cents] | add),
    best_sellers: ([.[].items[]] | group_by(.sku) | sort_by(-length) | .[:5] | map(.[0].sku)),
    vocabulary: ([.[].review / " " | .[]] | unique | length)
}) | sort_by(-.revenue)
