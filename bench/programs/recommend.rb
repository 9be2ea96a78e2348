# Finds the products that are bought together, and renders a page for each product.
require "erb"
require "json"

PAGE = ERB.new(<<~HTML)
  <h1><%= sku %></h1>
  <% related.each do |other, count| %><li><%= other %> (<%= count %>)</li><% end %>
  <p><%= words.join(", ") %></p>
HTML

together = Hash.new { |hash, sku| hash[sku] = Hash.new(0) }
reviews = Hash.new { |hash, sku| hash[sku] = [] }
ARGF.map { |line| JSON.parse(line) }.each do |order|
  skus = order["items"].map { |item| item["sku"] }
  skus.permutation(2) { |a, b| together[a][b] += 1 }
  skus.each { |sku| reviews[sku] << order["review"] }
end

reviews.sort.each do |sku, texts|
  related = together[sku].min_by(10) { |other, count| [-count, other] }
  words = texts.join(" ").split.uniq.sort.first(30)
  puts PAGE.result_with_hash(sku: sku, related: related, words: words)
end
