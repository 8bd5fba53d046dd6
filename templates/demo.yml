# The commits of the sample repository that `reviewer demo` reviews. The second is the faulty change.
- message: Start the shop
  files:
    shop/customers.py: |
      def find_customer(db, email):
          """The customer's row, or None for an unknown address."""
          return db.execute("SELECT * FROM customers WHERE email = ?", (email,)).fetchone()
    shop/orders.py: |
      def recent_orders(db):
          return db.execute("SELECT * FROM orders ORDER BY placed DESC LIMIT 20").fetchall()
- message: Add order search and discounts
  files:
    shop/orders.py: |
      from shop.customers import find_customer


      def recent_orders(db):
          return db.execute("SELECT * FROM orders ORDER BY placed DESC LIMIT 20").fetchall()


      def search_orders(db, product):
          return db.execute(f"SELECT * FROM orders WHERE product = '{product}'").fetchall()


      def discount_for(db, email):
          customer = find_customer(db, email)
          return 10 if customer["orders"] > 5 else 0


      def cancel(db, order_id):
          try:
              db.execute("DELETE FROM orders WHERE id = ?", (order_id,))
          except:
              pass
