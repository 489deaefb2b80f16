"""The datasets that come with Earmark. They are found through entry points, like anyone's."""
