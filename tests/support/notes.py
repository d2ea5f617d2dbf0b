def notes(
    *rows,
    columns="id int PRIMARY KEY AUTO_INCREMENT, body varchar(50), KEY body (body)",
    name="notes",
):
    values = ", ".join(f"({number}, '{body}')" for number, body in enumerate(rows, 1))
    return f"CREATE TABLE {name} ({columns}); INSERT INTO {name} VALUES {values};"


def bodies(database, table="notes"):
    return [body for (body,) in database.query(f"SELECT body FROM {table} ORDER BY id")]
