"""A user's query cannot change data, whether it is read or scored in the database."""

import polars as pl
import pytest

import leafwise as lw

ROWS = pl.DataFrame({"x": range(40), "y": ["a"] * 20 + ["b"] * 20})
FUNCTIONS = {
    "postgres": "CREATE FUNCTION f() RETURNS integer LANGUAGE sql "
    "AS 'DELETE FROM customers; SELECT 1'",
    "mysql": "CREATE FUNCTION f() RETURNS integer DETERMINISTIC "
    "BEGIN DELETE FROM customers; RETURN 1; END",
}


def assert_refused(database, **source):
    with pytest.raises(lw.InputError):
        lw.read(database.url, **source)
    with pytest.raises(lw.InputError):
        lw.score_in_database(lw.Tree().fit(ROWS, "y"), database.url, **source)
    assert database.run("SELECT COUNT(*) FROM customers") == [(40,)]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM customers",
        "DROP TABLE customers",
        "WITH gone AS (DELETE FROM customers RETURNING x) SELECT * FROM gone",
        "WITH a AS (SELECT 1) DELETE FROM customers",
        "SELECT 1 AS x; COMMIT; DELETE FROM customers; COMMIT",
        "COMMIT; BEGIN READ WRITE; DELETE FROM customers; COMMIT; SELECT 1 AS x",
        "SELECT 1) a; COMMIT; BEGIN READ WRITE; DELETE FROM customers; COMMIT; "
        "SELECT * FROM (SELECT 1",
    ],
)
def test_writing_statement_is_refused(any_database, query):
    lw.write(ROWS, any_database.url, table="customers")
    assert_refused(any_database, query=query)


def test_writing_function_is_refused_in_a_query_or_a_view(server_database):
    lw.write(ROWS, server_database.url, table="customers")
    server_database.run(FUNCTIONS[server_database.backend], "CREATE VIEW v AS SELECT f() AS x")
    assert_refused(server_database, query="SELECT f() AS x")
    assert_refused(server_database, table="v")


def test_query_is_scored_in_the_database(server_database):
    lw.write(ROWS, server_database.url, table="customers")
    query = "SELECT * FROM customers WHERE y LIKE '%b' -- the second half\n;"
    for _ in range(2):
        lw.score_in_database(lw.Tree().fit(ROWS, "y"), server_database.url, query=query)
    assert server_database.run("SELECT prediction FROM scores") == [("b",)] * 20
